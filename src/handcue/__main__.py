from handcue.cli import main

raise SystemExit(main())
