from _hearth_installation import run_program

run_program()
