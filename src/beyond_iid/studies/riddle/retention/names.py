"""What Tables 5 and 7 call each data set and its task."""

DATA = {"mnist": "MNIST", "cifar10": "CIFAR-10", "tiny_imagenet": "Tiny-ImageNet", "news20": "20 Newsgroups"}
TASKS = {
    "mnist": "odd or even, and digits 5 to 9 arrive late",
    "cifar10": "vehicle or animal, and airplanes and ships arrive late",
    "tiny_imagenet": "in place of ImageNet, eight WordNet groups, and four gain half of their synsets late",
    "news20": "in place of the paper's news, comp, rec, sci or talk; sport, medicine and space arrive late",
}
