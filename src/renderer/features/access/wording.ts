import type { Access, Mode, ModeLimit, Reach, RuleEffect } from '../../../shared/access.ts'

export const modeWording: Record<Mode, { label: string; detail: string }> = {
  'read-only': { label: 'Read only', detail: 'Looks and explains. Changes nothing.' },
  ask: { label: 'Ask every time', detail: 'You approve each command and each edit.' },
  auto: { label: 'Auto', detail: 'Works inside the sandbox, and asks to go beyond it.' },
  'full-access': { label: 'Full access', detail: 'No sandbox: commands reach all your files and the network.' },
}

export const limitWording = ({ cause }: ModeLimit): string => `Wider modes are ruled out by ${cause}.`

export const accessWording: Record<Access, string> = { read: 'read only', write: 'read and write' }

export const effectWording: Record<RuleEffect, string> = {
  allow: 'Allow',
  'allow-outside': 'Allow outside the sandbox',
  deny: 'Deny',
}

export const reachWording: Record<Reach, string> = {
  public: 'the internet',
  loopback: 'this computer',
  private: 'your private network',
  'link-local': 'a link-local address',
}
