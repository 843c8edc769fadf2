from fauxface.commands import main

main()
