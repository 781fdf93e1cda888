import { delimiter } from 'node:path'

const SET_BY_NPM =
  /^(npm_(package_.*|lifecycle_.*|command|execpath|node_execpath|config_(\w*prefix|allow_scripts|globalconfig|loglevel|node_gyp|npm_version|user_agent))|INIT_CWD|NODE|COLOR)$/

/**
 * Takes out what `npm run` adds. The agent's commands and the user's terminal inherit this environment,
 * and must not find Warrant's own tools or npm settings in it.
 * @param {NodeJS.ProcessEnv} env
 */
export function restoreUserEnvironment(env) {
  if (!env.npm_lifecycle_event) return
  // npm puts its own folders first, and this one last among them.
  const folders = (env.PATH ?? '').split(delimiter)
  env.PATH = folders.slice(folders.findIndex((folder) => folder.endsWith('node-gyp-bin')) + 1).join(delimiter)
  for (const name of Object.keys(env)) if (SET_BY_NPM.test(name)) delete env[name]
}
