"""``python -m jointomics``"""

from jointomics.cli.app import program

if __name__ == "__main__":
    program()
