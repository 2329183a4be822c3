// SPDX-License-Identifier: GPL-2.0-only
// Formats numbers.

/** @type {Record<string, [number, string][]>} */
const UNITS = {
	nanoseconds: [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]],
	bytes: [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]],
	count: [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1, ""]],
};
const WHOLE = new Intl.NumberFormat("en-US");
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @param {number} value @param {string} unit */
export function amount(value, unit) {
	const steps = UNITS[unit] ?? UNITS.count;
	const [size, name] = steps.find(([step]) => Math.abs(value) >= step) ?? steps[steps.length - 1];

	return value ? `${(size > 1 ? ROUNDED : WHOLE).format(value / size)} ${name}`.trim() : "0";
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
	return amount(Math.round(nanoseconds), "nanoseconds");
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
	const share = whole ? 100 * part / whole : 0;
	// Exactly halfway, the report rounds to even and toFixed() up. That differs at .125 and .625.
	const roundsDown = Math.abs(share) % 0.5 === 0.125;

	return `${(roundsDown ? share - Math.sign(share) * 0.005 : share).toFixed(2)}%`;
}

/** @param {number} number @param {string} noun @param {string} [plural] */
export function counted(number, noun, plural = `${noun}s`) {
	return `${WHOLE.format(number)} ${number === 1 ? noun : plural}`;
}
