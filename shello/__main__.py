from shello.cli import main

main()
