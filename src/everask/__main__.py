from everask.cli import main

main()
