"""Invented subjects that make simulated data readable. None of it describes anything real."""

from collections.abc import Sequence

PRODUCTS = [
    "Kettle",
    "Toaster",
    "Blender",
    "Coffee maker",
    "Vacuum cleaner",
    "Air fryer",
    "Dishwasher",
    "Microwave",
    "Steam iron",
    "Food mixer",
    "Rice cooker",
    "Desk fan",
    "Heater",
    "Juicer",
    "Hair dryer",
    "Bread maker",
    "Slow cooker",
    "Humidifier",
    "Freezer",
    "Washing machine",
]

COMPLAINTS = [
    "Too noisy",
    "Hard to clean",
    "Short cord",
    "Unclear manual",
    "Late delivery",
    "Stopped working",
    "Damaged box",
    "Missing part",
    "High price",
    "Smells when new",
    "Weak buttons",
    "Too heavy",
    "Scratches easily",
    "Slow refund",
    "Wrong colour",
    "Gets too hot",
]

TICKET_TOPICS = [
    "Billing",
    "Refund",
    "Login",
    "Password reset",
    "Delivery delay",
    "Damaged goods",
    "Cancellation",
    "Wrong item",
    "App crash",
    "Payment declined",
    "Address change",
    "Discount code",
    "Warranty",
    "Data request",
    "Invoice copy",
    "Subscription",
    "Stock query",
    "Feature request",
    "Accessibility",
    "Suspected fraud",
]

CRITERIA = ["clarity", "accuracy", "originality", "depth", "style", "relevance"]


def numbered(stem: str, count: int) -> list[str]:
    """Names that sort in the order of their numbers."""
    return [f"{stem}-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def named(names: Sequence[str], count: int) -> list[str]:
    """The first names of a subject; when they run out, they come round again with a number."""
    return [
        names[index % len(names)] + (f" {index // len(names) + 1}" if index >= len(names) else "")
        for index in range(count)
    ]
