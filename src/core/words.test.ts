import { expect, test } from "vitest";
import { hasWords } from "./words.js";

test.each([
  ["The answer is 4.", "4", true],
  ["It is 42, or 4.5, or -4", "4", false],
  ["Can you fix my C# code?", "C", false],
  ["Can you fix my C# code?", "c#", true],
  ["Can you fix my C code?", "C++", false],
  ["A start-up", "art", false],
  ["Please e-mail me", "e mail", true],
  ["Столица — МОСКВА.", "Москва", true],
  ["राजधानी दिल्ली है", "दिल", false],
  ["राजधानी दिल्ली है", "दिल्ली", true],
  ["אני גר בירושלים", "ירו", false],
  ["首都は東京です", "東京", true],
  ["수도는 서울입니다", "서울", true],
  ["答案是4个", "4", true],
])("%s has %s: %s", (text, words, has) => expect(hasWords(text, words)).toBe(has));
