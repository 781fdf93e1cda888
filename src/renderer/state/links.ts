import { Refusal } from '../../shared/errors.ts'
import { methods } from '../../shared/methods.ts'
import { call } from '../connection/engine.ts'
import { appState } from './appState.ts'

export function isWebLink(url: string): boolean {
  return methods['link/open'].params.safeParse({ url }).success
}

export async function openOutside(url: string): Promise<void> {
  if (!isWebLink(url)) throw new Refusal('Only http and https links are opened.')
  if (appState().setup.host === 'desktop') await call('link/open', { url })
  else window.open(url, '_blank', 'noopener,noreferrer')
}
