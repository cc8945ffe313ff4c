import { type ComponentProps, useSyncExternalStore } from "react";
import type { Watched } from "../notes/watched.ts";

export const useWatched = <Value,>({ subscribe, get }: Watched<Value>) =>
  useSyncExternalStore(subscribe, get);

export const count = (number: number, thing: string) => `${number} ${thing}${number === 1 ? "" : "s"}`;

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** The time of day for today, and otherwise the date. */
export function when(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return (isToday ? TIME : DATE).format(date);
}

const ICONS = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
};

export const Icon = ({ name }: { name: keyof typeof ICONS }) => (
  <svg viewBox="0 0 24 24" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);

export const Button = (props: ComponentProps<"button">) => <button type="button" {...props} />;

type IconButtonProps = ComponentProps<"button"> & { icon: keyof typeof ICONS; label: string };

export const IconButton = ({ icon, label, className = "", ...rest }: IconButtonProps) => (
  <Button className={`icon ${className}`} aria-label={label} title={label} {...rest}>
    <Icon name={icon} />
  </Button>
);
