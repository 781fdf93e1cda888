import { create } from 'zustand'
import type { ProjectId } from '../../shared/ids.ts'
import { showSettings } from '../shell/view.ts'

export type SectionId = 'general' | 'models' | 'instructions' | 'mcp' | 'web' | 'sandbox' | 'storage' | ProjectId

/** The settings open where they were left. */
export const useSection = create((): SectionId => 'general')

export function openSettings(section: SectionId): void {
  useSection.setState(section, true)
  showSettings(true)
}
