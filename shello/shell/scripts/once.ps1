# Runs one command. `finally` survives `exit` and Ctrl-C.
@@settings
Set-Location -LiteralPath @@cwd -ErrorAction Stop
if ([Console]::IsOutputRedirected) { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) }
$global:LASTEXITCODE = 0
$__shello_ok = $true
try {
    # Out-Default, or a table that is still being measured is lost at `exit`.
    . ([ScriptBlock]::Create(@@command + "`n`n" + '$__shello_ok = $?')) | Out-Default
} catch {
    $__shello_ok = $false
    $__shello_error = $_.Exception
    if ($__shello_error.InnerException -is [Management.Automation.ParseException]) {
        $__shello_error = $__shello_error.InnerException
    }
    $Host.UI.WriteErrorLine($__shello_error.Message)
} finally {
    $__shello_records = @($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)
    foreach ($__shello_item in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
        $__shello_records += "$($__shello_item.Key)=$($__shello_item.Value)"
    }
    [IO.File]::WriteAllText(@@report, ($__shello_records + 'end' + '') -join "`0")
}
if ($__shello_ok) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }
