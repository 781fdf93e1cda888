import type { CheckSettings, ProjectChecks } from '../../../../shared/evidence.ts'

export interface Chosen {
  command: string
  required: boolean
}

export type Way = 'automatic' | 'chosen' | 'off'

export const chosenIn = ({ commands, optional }: CheckSettings): Chosen[] => [
  ...commands.map((command) => ({ command, required: true })),
  ...optional.map((command) => ({ command, required: false })),
]

export const automatic = (found: ProjectChecks['found'] = []): Chosen[] =>
  found.map(({ command }) => ({ command, required: false }))

export const wayOf = (settings: CheckSettings): Way =>
  settings.off ? 'off' : chosenIn(settings).length > 0 ? 'chosen' : 'automatic'

/** The checks that run under these settings. */
export const checksUnder = (settings: CheckSettings, found: ProjectChecks['found'] | undefined): Chosen[] =>
  ({ off: [], chosen: chosenIn(settings), automatic: automatic(found) })[wayOf(settings)]

/** Checks that are switched off keep their commands, for when they are switched on again. */
export function settingsOf(way: Way, chosen: Chosen[], commit: boolean): CheckSettings {
  const commandsOf = (wanted: boolean) =>
    way === 'automatic' ? [] : chosen.filter(({ required }) => required === wanted).map(({ command }) => command)
  return { commands: commandsOf(true), optional: commandsOf(false), off: way === 'off', commit }
}
