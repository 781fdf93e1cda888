import * as z from 'zod'

// The page's content policy forbids eval. This has to run before the first schema is built.
z.config({ jitless: true })
