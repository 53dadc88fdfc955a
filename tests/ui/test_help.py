from importlib.metadata import version


def test_a_function_is_looked_up_by_its_name(user):
    user.keys("F1")
    user.type(user.dialog.words, "dcount")
    assert user.dialog.text.toPlainText().startswith("dcount(")
    user.type(user.dialog.words, "time")
    assert user.dialog.text.toPlainText().startswith("time(")


def test_about_gives_the_version_and_what_is_installed(user, private_home):
    user.menu("Help", "About brimpy…")
    lines = user.dialog.text.toPlainText().splitlines()
    assert {f"brimpy {version('brimpy')}", "Built-in analyzer: on", f"Data folder: {private_home}"} <= set(lines)
