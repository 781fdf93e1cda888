// The page can be drawn before its modules run, and the content policy forbids an inline script. See ui/theme.ts.
const chosen = JSON.parse(localStorage.getItem('theme') ?? '{}').state?.theme ?? 'system'
const system = matchMedia('(prefers-color-scheme: light)').matches ? 'light' : 'dark'
document.documentElement.dataset.theme = chosen === 'system' ? system : chosen
