export const isPostgres = (place: string) => /^postgres(?:ql)?:\/\//i.test(place);

/** The address without its user, password and parameters, for messages. A password may hold any character. */
export const shownAddress = (url: string) =>
  url
    .replace(/[?&](?:ssl)?password=.*/is, "")
    .replace(/\/\/.*@/s, "//")
    .replace(/[?#].*/s, "");
