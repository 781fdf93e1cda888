import { create } from 'zustand'
import type { ThreadId } from '../../shared/ids.ts'

/** The item that a thread's timeline is to scroll to, with the text to mark in it. */
export const useJump = create((): { threadId: ThreadId; position: number; text: string } | null => null)
