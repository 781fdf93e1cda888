import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
/** Makes a test for a path with forward slashes, relative to its folder. */
export const anyOf = (...patterns: RegExp[]) => {
  const pattern = new RegExp(patterns.map(({ source }) => source).join('|'))
  return (path: string): boolean => pattern.test(`/${path}`)
}

/** What tools keep for themselves and nobody edits, where the project does not ignore it. */
export const isCache = anyOf(
  /\.(tsbuildinfo|py[co]|gcda|gcno|profraw)$/,
  /\/(\.coverage(\.[^/]+)?|\.(eslint|stylelint)cache|\.phpunit\.result\.cache)$/,
  /\/target\/(debug\/|release\/|\.rustc_info\.json$|CACHEDIR\.TAG$)/,
  /\/(node_modules|__pycache__|[^/]+\.egg-info|htmlcov|test-results|TestResults|playwright-report)\//,
  /\/\.(\w+_cache|cache|tox|nox|venv|hypothesis|nyc_output|gradle|next|nuxt|turbo|svelte-kit|build|dart_tool|zig-cache)\//,
)

const isOutput = anyOf(
  /\/(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(work\.)?sum|Package\.resolved)$/,
  /\.(lockb?|lockfile|snap|log|class|o|lcov|trx)$/,
  /\/((coverage|cover)\.(xml|json|out|txt|html)|lcov\.info|(junit|TEST-)[^/]*\.xml)$/,
  /\/__snapshots__\//,
  // Under a source folder, these are ordinary names.
  /(?<!\/(src|lib|app|internal|pkg|cmd|tests?)(\/.*)?)\/(coverage|reports|dist|build|_build|out|target|obj|zig-out)\//,
)

/** What builds and checks write by themselves. */
export const looksGenerated = (path: string): boolean => isCache(path) || isOutput(path)

export const isLog = (path: string): boolean => path.endsWith('.log')

/** A log or a database, which is expected to go on changing. */
export const isLive = (path: string): boolean => isLog(path) || /\.(db|sqlite3?)(-\w+)?$/.test(path)

const ALWAYS =
  /^(target|dist|_build|bower_components|Pods|DerivedData|zig-out|elm-stuff|dist-newstyle|cmake-build-.+|\.(pnpm-store|parcel-cache|angular|vite|output|expo|docusaurus|stack-work|direnv))$/
const COMPILED = /\.(o|class|pch|gch)$/

/** Elsewhere these names may hold someone's results, so they count only beside the manifest of a tool that makes them. */
const BESIDE = new Map([
  ['build', ['package.json', 'CMakeLists.txt', 'meson.build', 'build.gradle', 'build.gradle.kts', 'pubspec.yaml']],
  ['coverage', ['package.json']],
  ['vendor', ['composer.json', 'go.mod']],
  ['deps', ['mix.exs']],
])
const MARKERS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'conda-meta', 'CMakeCache.txt', 'project.assets.json']

/** A virtual environment may ignore its own parts, and be ignored by nothing else. */
const OF_ENVIRONMENT =
  /\/(bin|etc|include|lib|lib64|share|Include|Lib|Scripts|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$/

/** Whether a path that git ignores is one that tools make again. Snapshots leave those out. */
export function isRebuilt(root: string, path: string, isFolder: boolean): boolean {
  if (OF_ENVIRONMENT.test(path) && existsSync(join(root, dirname(path), 'pyvenv.cfg'))) return true
  if (!isFolder) return isCache(path) || COMPILED.test(path)
  const [folder, name] = [join(root, path), basename(path)]
  return (
    isCache(`${path}/`) ||
    ALWAYS.test(name) ||
    (BESIDE.get(name) ?? []).some((manifest) => existsSync(join(dirname(folder), manifest))) ||
    MARKERS.some((marker) => existsSync(join(folder, marker)))
  )
}
