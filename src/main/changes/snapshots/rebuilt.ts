import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isCache } from './generated.ts'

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

/** Whether a path that git ignores is one that tools make again. Snapshots leave those out. */
export function isRebuilt(root: string, path: string, isFolder: boolean): boolean {
  if (!isFolder) return isCache(path) || COMPILED.test(path)
  const [folder, name] = [join(root, path), basename(path)]
  return (
    isCache(`${path}/`) ||
    ALWAYS.test(name) ||
    (BESIDE.get(name) ?? []).some((manifest) => existsSync(join(dirname(folder), manifest))) ||
    MARKERS.some((marker) => existsSync(join(folder, marker)))
  )
}
