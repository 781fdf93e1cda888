import { parentPort, workerData } from 'node:worker_threads'
import * as z from 'zod'
import { markdownOf } from './markdown.ts'

const { html, url } = z.object({ html: z.string(), url: z.string() }).parse(workerData)
parentPort?.postMessage(markdownOf(html, url))
