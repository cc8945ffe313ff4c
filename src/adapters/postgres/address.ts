import { invalidArgument } from "../../core/errors.js";

const EXAMPLE = '"postgres://user:password@host/database"';

export const isPostgres = (place: string) => /^postgres(?:ql)?:\/\//i.test(place);

/** Whether it is some database's address or connection string, and so was not meant as the path of a file. */
export const isAddress = (place: string) =>
  !place.startsWith("file:") &&
  /\w\w:\/|:[^/\\]*@|^postgres(?:ql)?\/\/|(?:^|[\s"';])(?:host|dbname|password)=/i.test(place);

/** It may hold a password, so it is not repeated. */
export const badAddress = (problem: string) =>
  invalidArgument(`The address of a Postgres database is such as ${EXAMPLE}. ${problem}`);

/** The address without its user, password and parameters, for messages. A password may hold any character. */
export const shownAddress = (url: string) =>
  url
    .replace(/[?&](?:ssl)?password=.*/is, "")
    .replace(/\/\/.*@/s, "//")
    .replace(/[?#].*/s, "");
