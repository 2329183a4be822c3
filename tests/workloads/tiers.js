// Runs one function in V8's lower tiers, then optimised, then optimised for another type.
const v8 = require('v8');

function digest(values) { // digest
  let total = 0; // digest
  for (let i = 0; i < values.length; i++) // digest
    total = (total * 31 + values[i]) % 1000003; // digest
  return total; // digest
} // digest

// Only the milliseconds in which it runs count, so a busy machine gives as many samples.
function repeat(values) {
  for (let left = 200, last = Date.now(); left;) {
    digest(values);
    const now = Date.now();
    left -= now === last ? 0 : 1;
    last = now;
  }
}

const integers = Array.from({length: 2000}, (_, i) => i % 100);
v8.setFlagsFromString('--no-turbo-inlining');
v8.setFlagsFromString('--no-opt');
repeat(integers);
v8.setFlagsFromString('--opt');
repeat(integers);
repeat(integers.map(n => n + 0.5));
