# Lists what PowerShell can run apart from programs: a word a line, and after a tab what an alias means.
'<words>'
'if', 'foreach', 'for', 'while', 'do', 'switch', 'try', 'function', 'exit'
(Get-Command -CommandType Function, Cmdlet).Name
Get-Alias | ForEach-Object { "$($_.Name)`t$($_.Definition)" }
