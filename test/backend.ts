import { backendFor } from '../src/main/sandbox/sandbox.ts'

const real = backendFor(process.platform)
let probed

/** This system's sandbox, probed once for all the tests of a process. */
export const backend = real && { ...real, probe: (supervisor) => (probed ??= real.probe(supervisor)) }
