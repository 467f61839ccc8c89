from steadyrec.cli import main

main()
