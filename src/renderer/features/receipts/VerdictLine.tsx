import type { ReactNode } from 'react'
import type { Standing } from './standing.ts'
import { lookOf } from './verdicts.ts'
import './receipts.css'

/** `children` stand between the verdict and its reason. */
export function VerdictLine({ standing, children }: { standing: Standing; children?: ReactNode }) {
  const { title, tone, icon: Icon } = lookOf(standing)
  return (
    <p className="receipt-verdict remark">
      <Icon className={tone} />
      <span className="fill receipt-text">
        <b className={tone}>{title}</b>
        {children} <span className={standing.present ? 'prose' : 'soft prose'}>{standing.reason}</span>
      </span>
    </p>
  )
}
