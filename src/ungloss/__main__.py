from ungloss.cli import main

raise SystemExit(main())
