// Runs before any version check, so it uses no packages and nothing newer than Node 20.
import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'

/** Names the cache's folder too, so that raising it fetches anew. */
const FETCHED = '24.15'
const ADVICE = `Install Node 24 (${FETCHED} or later) from https://nodejs.org and run this again.`

/** @param {string} prefix */
const nodeIn = (prefix) => join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node')

function cacheFolder() {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache')
  return join(XDG_CACHE_HOME || LOCALAPPDATA || usual, 'warrant')
}

/**
 * A conda environment cannot be moved. So each fetch gets a folder of its own, and a link to it is made last:
 * an interrupted fetch is never used, and of two at once the first to finish wins.
 * @param {string} conda
 * @param {string} link
 */
function fetchNode(conda, link) {
  mkdirSync(dirname(link), { recursive: true })
  const folder = mkdtempSync(`${link}-`)
  const prefix = join(folder, 'env')
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge']
  const { status } = spawnSync(conda, [...args, `nodejs>=${FETCHED},<25`], { stdio: ['ignore', 2, 2] })
  try {
    if (status !== 0 || !existsSync(nodeIn(prefix))) throw new Error(`${conda} could not fetch Node 24. ${ADVICE}`)
    // A cache cleaner may have left the link and taken its target. Asked in this order, a rival's new link stays.
    if (lstatSync(link, { throwIfNoEntry: false }) && !existsSync(nodeIn(link)))
      rmSync(link, { recursive: true, force: true })
    symlinkSync(prefix, link, 'junction')
  } catch (error) {
    rmSync(folder, { recursive: true, force: true })
    if (!existsSync(nodeIn(link))) throw error
  }
}

/** The path of a Node 24 in the user's cache, fetched from conda-forge if it is not there yet. */
export function findNode() {
  const link = join(cacheFolder(), `node-${FETCHED}`)
  if (existsSync(nodeIn(link))) return nodeIn(link)

  const unsupported = `Warrant does not run on Node ${process.versions.node}.`
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => spawnSync(name, ['--version']).status === 0)
  if (!conda) throw new Error(`${unsupported} ${ADVICE}`)
  console.error(`${unsupported} Fetching Node 24 from conda-forge with ${conda}, once, into ${dirname(link)}`)
  fetchNode(conda, link)
  return nodeIn(link)
}
