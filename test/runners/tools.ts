import fs from 'node:fs'
import path from 'node:path'
import which from 'which'

/** The tools are whichever the PATH has, so another version is checked by putting it first. */
export const has = (program: string): boolean => which.sync(program, { nothrow: true }) !== null

/** Lets a project import the package that a program comes from. */
export function linkPackages(root: string, program: string): void {
  const folder = /^.*?node_modules/.exec(fs.realpathSync(which.sync(program)))?.[0]
  if (folder) fs.symlinkSync(folder, path.join(root, 'node_modules'))
}
