"""A request for proposals, made up for the tests, whose pricing is in three of ten sections."""

SECTIONS = {
    "Introduction": "The Port of Eastmere invites proposals for a system to schedule its berths. "
    "The port handles 900 vessels a year and has used paper charts since 1987.",
    "Scope of Work": "The supplier will design, install and configure the scheduling software, "
    "and move ten years of vessel records into it.",
    "Cost Proposal": "Quote a fixed price for the installation and a yearly licence fee. "
    "The total price must not exceed $480,000, taxes included.",
    "Timeline": "Questions are due by 3 March and proposals by 24 March. "
    "The system must be live before the end of November.",
    "Information Security": "All data must be encrypted in transit and at rest. "
    "A breach must be reported to the harbour master within 24 hours.",
    "Invoicing": "Fees are paid in three instalments, each within 30 days of an invoice. "
    "Ten percent of the price is held back until acceptance.",
    "Staff and Training": "Name a project manager with five years of experience. "
    "Forty dispatchers need classroom training and a printed manual.",
    "Support": "A help desk must answer calls at all hours. "
    "An outage must be mended within four hours of the first call.",
    "Rate Adjustments": "Prices are firm for two years. After that, fees and hourly rates "
    "may rise by at most three percent a year.",
    "How to Respond": "Send one PDF of at most 40 pages to the procurement office. "
    "Late or unsigned responses are returned unopened.",
}
PRICING = ["Cost Proposal", "Invoicing", "Rate Adjustments"]


def markdown(sections=SECTIONS):
    body = "".join(f"## {heading}\n\n{text}\n\n" for heading, text in sections.items())
    return f"# Request for Proposals: Berth Scheduling\n\n{body}"
