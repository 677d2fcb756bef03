from gastropath.cli import main

main()
