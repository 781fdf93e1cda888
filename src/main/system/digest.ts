import { hash } from 'node:crypto'

export const digestOf = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts))
