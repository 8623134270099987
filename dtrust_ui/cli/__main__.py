from dtrust_ui.cli import main

if __name__ == "__main__":
    main()
