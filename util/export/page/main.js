// SPDX-License-Identifier: GPL-2.0-only
// Loads the profile. It is gzipped JSON in base64, so no name in it can be taken for markup.
import { $, element } from "./dom.js";
import { Page } from "./page.js";

/** @returns {Promise<Profile>} */
function loadProfile() {
	const text = atob($("profile").textContent ?? ""), bytes = new Uint8Array(text.length);

	for (let i = 0; i < bytes.length; i++)
		bytes[i] = text.charCodeAt(i);
	return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"))).json();
}

loadProfile().then((data) => { window.page = new Page(data); }).catch((error) => {
	$("notes").append(element("li", "", `This profile cannot be shown: ${error}`));
	throw error;
});
