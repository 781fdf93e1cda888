import { stat } from 'node:fs/promises'
import { dirname, isAbsolute, relative, sep } from 'node:path'

/** Compares names only, so both should be real paths. A folder is inside itself. */
export function isInside(folder: string, path: string): boolean {
  return (
    (path[folder.length] === sep || path.length === folder.length || folder.endsWith(sep)) && path.startsWith(folder)
  )
}

/** Slower than `isInside`, for paths as someone wrote them: `..` is resolved, and on Windows case and slashes do not count. */
export function isInsideAsWritten(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** A text in which each path in one folder names the same place in another. */
export function withFolderMoved(text: string, from: string, to: string): string {
  return text.replaceAll(from, (_, at: number) =>
    /[\w./-]/.test(text.charAt(at - 1)) || /[\w.-]/.test(text.charAt(at + from.length)) ? from : to,
  )
}

/** The nearest first. */
export const ancestorsOf = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))]

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => null))?.isDirectory() ?? false
}

export const byPath = (a: { path: string }, b: { path: string }): number =>
  a.path < b.path ? -1 : Number(a.path > b.path)
