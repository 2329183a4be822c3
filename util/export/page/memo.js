// SPDX-License-Identifier: GPL-2.0-only
// Saves work and memory from one action to the next.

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

// A large new array costs a page fault for every 4 KiB, which is more than the work done in it. So
// a result that replaces another takes its memory.
export class Buffers {
	constructor() {
		/** @type {Map<string, ArrayBuffer>} */
		this.kept = new Map();
	}

	/** @param {string} name @param {number} bytes */
	take(name, bytes) {
		let buffer = this.kept.get(name);

		if (!buffer || buffer.byteLength < bytes)
			this.kept.set(name, buffer = new ArrayBuffer(bytes));
		return buffer;
	}

	/** @param {string} name @param {number} length These two return zeros. */
	reals(name, length) {
		return new Float64Array(this.take(name, 8 * length), 0, length).fill(0);
	}

	/** @param {string} name @param {number} length */
	integers(name, length) {
		return new Int32Array(this.take(name, 4 * length), 0, length).fill(0);
	}
}
