/** Node's flags for saving a CPU profile of the engine into the folder that PROFILE names. */
export const profileFlags = process.env.PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${process.env.PROFILE}`] : []
