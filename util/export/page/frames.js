// SPDX-License-Identifier: GPL-2.0-only
// Chooses between the frames of scripts and native ones, as frame-choice.c does.
import { INLINED, ROOT, SYNTHETIC, TRUNCATED } from "./tree.js";

export const FRAME_CHOICES = ["mixed", "all", "script", "native"];

/**
 * Whether a frame is shown depends on whether a script's frame follows it. So the stacks that have
 * none get nodes of their own, under [native code], after all others.
 * @param {Profile} data
 */
export function separateNativeStacks({ nodes, functions, objects, metrics }) {
	const size = nodes.up.length, hasScript = new Uint8Array(size), copy = new Int32Array(size);
	// The children of a node's copy go under this node.
	const base = new Int32Array(size);
	const marker = functions.name.push("[native code]") - 1;
	/** @param {number} parent @param {number} id @param {number} like */
	const add = (parent, id, like) => {
		nodes.function.push(id);
		nodes.file?.push(nodes.file[like]);
		nodes.line?.push(nodes.line[like]);
		return nodes.up.push(nodes.up.length - parent) - 1;
	};

	functions.flags.push(SYNTHETIC);
	for (const column of [functions.object, functions.file, functions.line])
		column.push(0);
	for (let node = 1; node < size; node++) {
		const parent = node - nodes.up[node], id = nodes.function[node];
		const isCut = functions.flags[id] & TRUNCATED;

		hasScript[node] = hasScript[parent] | Number(objects[functions.object[id]].named);
		if (hasScript[node])
			continue;
		copy[node] = add(parent === ROOT && !isCut ? add(ROOT, marker, ROOT) : base[parent], id, node);
		base[node] = isCut ? add(copy[node], marker, ROOT) : copy[node];
	}
	for (const { rows } of metrics)
		rows.node.forEach((node, row) => {
			if (!hasScript[node])
				[rows.node[row], rows.host[row]] = [copy[node], copy[rows.host[row]]];
		});
	return { marker, first: size };
}

/**
 * Marks the nodes that `choice` leaves out.
 * @param {Model} model @param {string} choice @param {Uint8Array} dropped
 */
export function dropFrames({ tree, functions, objects, nativeStacks }, choice, dropped) {
	if (!nativeStacks)
		return;
	const isScript = new Uint8Array(tree.size), runsScript = new Uint8Array(tree.size);

	for (let node = 1; node < tree.size; node++) {
		const id = tree.callee[node], flags = functions.flags[id], parent = tree.parent[node];
		const { named, script, interpreter } = objects[functions.object[id]];

		isScript[node] = Number(script);
		runsScript[node] = flags & INLINED ? runsScript[parent] : isScript[parent];
		if (flags & SYNTHETIC)
			dropped[node] = Number(id === nativeStacks.marker && choice !== "script");
		else if (choice === "mixed")
			dropped[node] = Number(node < nativeStacks.first && !named &&
				(interpreter || runsScript[node]));
		else
			dropped[node] = Number(choice === "script" ? !named : choice === "native" && script);
	}
}
