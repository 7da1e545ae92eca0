// Values that only files hold. Every scalar arrives as the text that was written, so 1.20 and 0123 stay as they are.
import { isIP } from 'node:net';
import type { InventoryHost } from '../model/settings.js';
import { attempt } from '../util/attempt.js';
import { badValue } from './values.js';

export function parseFlag(text: string): boolean {
  if (/^(true|yes|on)$/i.test(text)) return true;
  if (/^(false|no|off)$/i.test(text)) return false;
  throw badValue(`"${text}" is neither true nor false.`, 'Write true or false.');
}

export function parseWhole(text: string, least: number, most: number): number {
  const number = /^\d+(\.0+)?$/.test(text) ? Number(text) : NaN;
  if (number >= least && number <= most) return number;
  throw badValue(`"${text}" is not a whole number from ${least} to ${most}.`, 'Correct the number.');
}

/** `85%` as 0.85. A bare number could be a share or a percentage. */
export function parseShare(text: string): number {
  const percent = Number(/^(\d+(?:\.\d+)?)\s*%$/.exec(text)?.[1]);
  if (percent > 0 && percent <= 100) return percent / 100;
  throw badValue(`"${text}" is not a percentage.`, 'Write it with its sign, above 0% and up to 100%, as in 85%.');
}

/** Minutes after midnight. */
export function parseClock(text: string): number {
  const [, hours, minutes] = /^(\d{1,2}):([0-5]\d)(?::00)?$/.exec(text) ?? [];
  const total = Number(hours) * 60 + Number(minutes);
  if (total <= 24 * 60) return total;
  throw badValue(`"${text}" is not a time of day.`, 'Use the 24-hour clock, as in 04:00 or 22:30.');
}

export const dayNames = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

/** `sat`, `Saturday` or `mon-fri`, with Sunday as 0. */
export function parseDays(text: string): number[] {
  const ends = text.toLowerCase().split(/\s*-\s*/);
  const [first = -1, last = first] = ends.map((end) =>
    dayNames.findIndex((day) => end.length >= 3 && day.startsWith(end)),
  );
  if (first < 0 || last < 0 || ends.length > 2) {
    throw badValue(`"${text}" is not a day of the week.`, 'Write a day such as sat, or a span such as mon-fri.');
  }
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

export function checkZone(zone: string): void {
  const remedy = 'Name it by region and city, as in Asia/Shanghai, or write UTC.';
  // An abbreviation is ambiguous: CST would be read as Chicago's time, not China's.
  if (!/\/|^(UTC|GMT|PRC)$/i.test(zone)) throw badValue(`"${zone}" does not name one time zone.`, remedy);
  if (attempt(() => new Intl.DateTimeFormat('en', { timeZone: zone }))) return;
  throw badValue(`"${zone}" is not a time zone.`, remedy);
}

const moment =
  /^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(?:[T ]\s*(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** A date with no offset is in the bastion's time zone. */
export function parseDue(text: string): InventoryHost['due'] {
  const word = (['manual', 'now', 'spare'] as const).find((known) => known === text.toLowerCase());
  if (word) return word;
  const [, year, month = '', day = '', hours = '0', minutes = '0', seconds = '0', zone = ''] = moment.exec(text) ?? [];
  const two = (digits: string): string => digits.padStart(2, '0');
  const offset = zone
    .replace(/^(UTC|Z)$/i, 'Z')
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, h: string, m = '00') => `${h}:${m}`);
  const date = new Date(`${year}-${two(month)}-${two(day)}T${two(hours)}:${two(minutes)}:${two(seconds)}${offset}`);
  const dayExists = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCDate() === Number(day);
  if (dayExists && !Number.isNaN(date.getTime())) return date;
  const remedy = 'Write manual, now, spare, or a date with the year first, as in 2027-03-01 or 2027-03-01T22:00+08:00.';
  throw badValue(`"${text}" does not say when the host is due.`, remedy);
}

export function checkIp(text: string): void {
  if (!isIP(text))
    throw badValue(`"${text}" is not an IP address.`, 'Write it as in 192.0.2.14, with no leading zeros.');
}

export function checkAddress(text: string): void {
  if (isIP(text) || /^[\d.]+$/.test(text)) return checkIp(text);
  if (/^\w[\w.-]*$/.test(text)) return;
  throw badValue(
    `"${text}" is not an address.`,
    'Give an IP address or a host name alone; user and port have their own keys.',
  );
}

export function checkUrl(text: string): void {
  if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return;
  // A webhook's address is a secret.
  throw badValue('This is not an HTTP address.', 'Start it with http:// or https://, and leave no spaces in it.');
}
