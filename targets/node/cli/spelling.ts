const plain = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** People write `baseURL`, `base_url` and `Base-URL`, and "Data Analysis" for "data-analysis". */
export const isSpellingOf = (name: string, typed: string) => plain(name) === plain(typed);
