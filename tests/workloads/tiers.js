// Runs one function in V8's lower tiers, then optimised, then optimised for another type.
const v8 = require('v8');

function digest(values) { // digest
  let total = 0; // digest
  for (let i = 0; i < values.length; i++) // digest
    total = (total * 31 + values[i]) % 1000003; // digest
  return total; // digest
} // digest

function repeat(values) {
  for (const start = Date.now(); Date.now() - start < 200;)
    digest(values);
}

const integers = Array.from({length: 2000}, (_, i) => i % 100);
v8.setFlagsFromString('--no-turbo-inlining');
v8.setFlagsFromString('--no-turbofan');
repeat(integers);
v8.setFlagsFromString('--turbofan');
repeat(integers);
repeat(integers.map(n => n + 0.5));
