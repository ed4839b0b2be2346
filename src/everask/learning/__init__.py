"""From lessons to what answering uses: weak supervision, alignment, template induction and training."""
