"""What Tables 5 and 7 call each data set and scenario."""

DATA = {"mnist": "MNIST", "cifar10": "CIFAR-10", "tiny_imagenet": "Tiny-ImageNet", "news20": "20 Newsgroups"}
TASKS = {
    "mnist": "odd or even, and digits 5 to 9 arrive late",
    "cifar10": "vehicle or animal, and airplanes and ships arrive late",
    "tiny_imagenet": "in place of ImageNet, eight WordNet groups, and four gain half of their synsets late",
    "news20": "in place of the paper's news, comp, rec, sci or talk; sport, medicine and space arrive late",
}


def scenario_name(row: str, scenario: str) -> str:
    """The data set's name, with its variation if this is one."""
    if scenario == "main":
        return DATA[row]
    return f"{DATA[row]}, {'five updates' if row == 'mnist' else 'all widen'}"
