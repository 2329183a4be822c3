// SPDX-License-Identifier: GPL-2.0-only

/**
 * Returns a function that calls `make` only when its arguments differ from the last ones. This is
 * how an action pays only for what it changes.
 * @template {unknown[]} Keys
 * @template Value
 * @param {(...keys: Keys) => Value} make
 * @returns {(...keys: Keys) => Value}
 */
export function memo(make) {
	/** @type {{ keys: Keys, value: Value } | undefined} */
	let last;

	return (...keys) => {
		if (!last || last.keys.some((key, i) => key !== keys[i]))
			last = { keys, value: make(...keys) };
		return last.value;
	};
}
