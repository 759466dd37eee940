"""The published mazes. `.` is free; `T`, `O` and `Q` are obstacles; `F` and `G` are food."""

LAYOUTS = {
    "woods1": """
        .....
        .....
        TTF..
        TTT..
        TTT..
    """,
    "woods2": """
        ..............................
        .QQF..QQF..OQF..QQG..OQG..OQF.
        .OOO..QOO..OQO..OOQ..QQO..QQQ.
        .OOQ..OQQ..OQQ..QQO..OOO..QQO.
        ..............................
        ..............................
        .QOF..QOG..QOF..OOF..OOG..QOG.
        .QQO..QOO..OOO..OQO..QQO..QOO.
        .QQQ..OOO..OQO..QOQ..QOQ..OQO.
        ..............................
        ..............................
        .QOG..QOF..OOG..OQF..OOG..OOF.
        .OOQ..OQQ..QQO..OQQ..QQO..OQQ.
        .QQO..OOO..OQO..OOQ..OQQ..QQQ.
        ..............................
    """,
    "maze4": """
        TTTTTTTT
        T..T..FT
        TT..T..T
        TT.T..TT
        T......T
        TT.T...T
        T....T.T
        TTTTTTTT
    """,
    "maze5": """
        TTTTTTTTT
        T......FT
        T..T.TT.T
        T.T.....T
        T...TT..T
        T.T.T..TT
        T.T..T..T
        T.....T.T
        TTTTTTTTT
    """,
    "maze6": """
        TTTTTTTTT
        T.....TFT
        T..T.TT.T
        T.T.....T
        T...TT..T
        T.T.T..TT
        T.T.....T
        T.....T.T
        TTTTTTTTT
    """,
    "woods14": """
        TTTTTTTTTTTTTT
        TT...TTTT.TT.T
        T.TTT.TT.T.T.T
        T.TTT.T.TTT.TT
        TFTTT.TT.TTTTT
        TTTTTT..TTTTTT
        TTTTTTTTTTTTTT
    """,
    "woods100": """
        TTTTTTTTT
        T...F...T
        TTTTTTTTT
    """,
    "woods101": """
        TTTTTTT
        T.....T
        T.T.T.T
        T.TFT.T
        TTTTTTT
    """,
    "woods101-half": """
        TTTTTTT
        T.TFT.T
        T.T.T.T
        TT.T.TT
        T.T.T.T
        TTTTTTT
        T.T.T.T
        TT.T.TT
        T.T.T.T
        T.TFT.T
        TTTTTTT
    """,
    "woods102": """
        TTTTTTT
        T.TFT.T
        T.T.T.T
        T.....T
        T.T.T.T
        TTTTTTT
        T.T.T.T
        T.....T
        T.T.T.T
        T.TFT.T
        TTTTTTT
    """,
    "maze7": """
        TTTTT
        T...T
        T.T.T
        T.T.T
        T.T.T
        TFTTT
        TTTTT
    """,
    "maze10": """
        TTTTTTTTT
        T.......T
        T.T.T.T.T
        T.T.T.T.T
        T.TFT.T.T
        TTTTTTTTT
    """,
    "mazef4": """
        TTTTTTT
        T....FT
        T.TTTTT
        T....TT
        T.TTTTT
        TTTTTTT
    """,
}
