import { Check, Copy } from 'lucide-react'
import { useEffect, useState } from 'react'
import { attempt } from '../connection/problems.ts'
import { IconButton } from './Button.tsx'

const SHOWN_MS = 1500

/** `text` may be a function, for text that is costly to gather. */
export function CopyButton({ text, label = 'Copy' }: { text: string | (() => string); label?: string }) {
  const [copied, setCopied] = useState(false)
  useEffect(() => {
    if (!copied) return undefined
    const timer = setTimeout(() => setCopied(false), SHOWN_MS)
    return () => clearTimeout(timer)
  }, [copied])

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(typeof text === 'string' ? text : text())
    setCopied(true)
  }

  return <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : label} onClick={() => attempt(copy())} />
}
