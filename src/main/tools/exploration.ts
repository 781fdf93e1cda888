import path from 'node:path'
import type { BodyOf } from '../../shared/items.ts'
import { isInside } from '../system/paths.ts'
import type { ToolResult } from './tool.ts'

/** A path as the thread's folder sees it. */
export function seenFrom(cwd: string, file: string): string {
  return isInside(cwd, file) ? path.relative(cwd, file) || '.' : file
}

export function explored(text: string, body: Omit<BodyOf<'exploration'>, 'type'>): ToolResult {
  return { text, shown: { body: { type: 'exploration', ...body }, status: 'completed' } }
}
