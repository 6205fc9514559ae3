from devs.cli import main

main()
