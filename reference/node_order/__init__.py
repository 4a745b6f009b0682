"""Records lab 10's scenarios in real Node, and picks those to grade. See docs/node-order.md."""
